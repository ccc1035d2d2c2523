// graph/operator_reg.h. A prototype serves only graphs, so it compiles and says nothing.
#pragma once

namespace wb {
struct Prototype {
    constexpr Prototype part() const { return *this; }
};
}  // namespace wb

#define REG_OP(Op) constexpr ::wb::Prototype wb_prototype_##Op = ::wb::Prototype()
#define INPUT(...) part()
#define OPTIONAL_INPUT(...) part()
#define DYNAMIC_INPUT(...) part()
#define OUTPUT(...) part()
#define DYNAMIC_OUTPUT(...) part()
#define ATTR(...) part()
#define REQUIRED_ATTR(...) part()
#define DATATYPE(...) part()
#define OP_END_FACTORY_REG(Op) part();
