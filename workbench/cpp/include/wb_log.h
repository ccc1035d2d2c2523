// log/log.h of the open-source layout. Only errors are printed, as at the toolkit's usual log level.
#pragma once
#include <stdio.h>

#include <string>

namespace wb {
template <class... A> void log_nothing(const A&...) {}
inline void log_error(const std::string& text) { fprintf(stderr, "[ERROR] %s\n", text.c_str()); }
template <class Who, class... A> void log_error(const Who&, const char* format, const A&... values) {
    char text[1024];
    snprintf(text, sizeof text, format, values...);
    log_error(text);
}
}  // namespace wb

#define OP_LOGD(...) wb::log_nothing(__VA_ARGS__)
#define OP_LOGI(...) wb::log_nothing(__VA_ARGS__)
#define OP_LOGW(...) wb::log_nothing(__VA_ARGS__)
#define OP_LOGE(...) wb::log_error(__VA_ARGS__)
#define OP_CHECK_IF(condition, log, leave) \
    do {                                   \
        if (condition) {                   \
            log;                           \
            leave;                         \
        }                                  \
    } while (0)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
    OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), return ge::GRAPH_FAILED)
