// In a loop that repeats itself, the emulator writes down the lines that it expects next, with their answers. For as
// long as the program's own lines are those, it need not send them. cpp/forecast.py is the other side.
// It is compiled as a part of wb_wire.cpp.
#include "wb_wire.h"

namespace wb {
struct Forecast {
    Int owner;           // the process that it is for, or 0. The others of a launch see it too
    Int size, followed;  // in bytes
    char text[1 << 18];  // lines, each with 8 bytes after it
};

static Forecast* forecast;
static Int own_process;
static bool is_foreseen;  // the last line was not sent
static Int foreseen_answer;

// A line is about to be sent, so no later one can count as following.
static void leave_forecast() {
    if (forecast && forecast->owner == own_process) forecast->owner = 0;
}

// Whether this whole line is the next of the forecast, which then gives its answer.
static bool follows_forecast(const char* line, Int size) {
    if (!forecast || forecast->owner != own_process || forecast->followed + size + 8 > forecast->size) return false;
    const char* expected = forecast->text + forecast->followed;
    if (memcmp(line, expected, size)) return false;
    memcpy(&foreseen_answer, expected + size, 8);
    forecast->followed += size + 8;
    return true;
}
}  // namespace wb
