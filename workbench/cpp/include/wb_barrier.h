// GroupBarrier. All that it counts is kept by its place in GM, so each call describes it afresh.
#pragma once
#include "wb_tensors.h"

namespace AscendC {
template <PipeMode Mode> class GroupBarrier {
    uint8_t* workspace_;
    wb::Int arrive_, wait_, length_;
    template <class... A> wb::Int call(wb::Site site, const char* method, const A&... items) const {
        return wb::ask("group_barrier", site, method, workspace_, arrive_, wait_, Mode, items...);
    }

public:
    GroupBarrier(uint8_t* groupWorkspace, wb::Int arriveSize, wb::Int waitSize, WB_HERE)
        : workspace_(groupWorkspace), arrive_(arriveSize), wait_(waitSize), length_(call(wb_site, "get_workspace_len")) {}
    void Arrive(wb::Int arriveIndex, WB_HERE) { call(wb_site, "arrive", arriveIndex); }
    void Wait(wb::Int waitIndex, WB_HERE) { call(wb_site, "wait", waitIndex); }
    uint64_t GetWorkspaceLen() const { return length_; }
};
}  // namespace AscendC
