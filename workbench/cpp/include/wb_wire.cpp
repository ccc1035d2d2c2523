// What every program has in common: writing messages, starting up, and telling of a crash. It is compiled once.
#include "wb_cores.h"
#include "wb_desk.cpp"
#include "wb_tensors.h"

namespace wb {
Line::Line(bool answered, const char* name, Site site) {
    raw(answered ? "[1" : "[0"), item(name), item(site.file), item(site.line);
}

void Line::flush() {
    leave_forecast();
    for (size_t sent = 0; sent < used;) {
        ssize_t count = ::write(calls_fd, text + sent, used - sent);
        if (count <= 0) _exit(1);
        sent += count;
    }
    used = 0;
}

void Line::send() {
    open_windows = 0;  // not sooner, as an item may be an element whose reading opens one
    raw("]\n");
    is_foreseen = follows_forecast(text, used);
    if (!is_foreseen) flush();
}

static Int next_answer() {
    Int answer;
    if (::read(answers_fd, &answer, 8) != 8) _exit(1);
    return answer;
}

Int Line::send_for_whole() { return send(), is_foreseen ? foreseen_answer : next_answer(); }

double Line::send_for_real() { return __builtin_bit_cast(double, send_for_whole()); }

void Line::raw(const char* words) {
    for (; *words; text[used++] = *words++)
        if (used == sizeof text) flush();
}

void Line::open_list(const char* tag) { raw(",[\""), raw(tag), raw("\""); }

void Line::digits(uint64_t value, bool negative) {
    char buffer[24] = {}, *first = buffer + sizeof buffer - 1;
    do *--first = '0' + value % 10;
    while (value /= 10);
    raw(negative ? ",-" : ","), raw(first);
}

void Line::item(const char* words) {
    raw(",\"");
    for (const char* at = words; at && *at; ++at) {
        unsigned char c = *at;
        char spelled[8] = {*at};
        if (c < 32 || c > 126 || c == '"' || c == '\\') snprintf(spelled, sizeof spelled, "\\u%04x", c);
        raw(spelled);
    }
    raw("\"");
}

void Line::item(bool value) { raw(value ? ",true" : ",false"); }
void Line::item(int value) { item(Int(value)); }
void Line::item(unsigned value) { digits(value, false); }
void Line::item(Int value) { digits(value < 0 ? -uint64_t(value) : value, value < 0); }
void Line::item(uint64_t value) { digits(value, false); }

void Line::item(double value) {
    char spelled[40];
    snprintf(spelled, sizeof spelled, ",%.17e", value);
    raw(value != value ? ",NaN" : value - value == 0 ? spelled : value > 0 ? ",Infinity" : ",-Infinity");
}

void Tensor::put(Line& line) const {
    if (shape_.shapeDim) line.list("tensor", handle_, offset_, type_, shape_);
    else line.list("tensor", handle_, offset_, type_);
}

void Queue::put(Line& line) const { line.list("queue", id_, from_, to_, depth_); }
void Queue::give(const char* method, const Tensor& tensor, Site site) const { tell("method", site, method, *this, tensor); }
void Queue::fill(const char* method, const Tensor& tensor, Site site) const { tell("take", site, method, *this, tensor.handle_, tensor.type_); }
void Line::item(const Tensor& tensor) { tensor.put(*this); }
void Line::item(const Queue& queue) { queue.put(*this); }

// All questions go before the first answer is read, so that the two processes take only one turn.
void enter(Argument* arguments, Int count) {
    using namespace AscendC;
    for (Int index = 0; index < count; ++index) {
        Sort sort = arguments[index].sort;
        Line line(true, sort == Sort::pointer ? "pointer" : "argument", nowhere);
        line.item(index);
        if (sort != Sort::pointer) line.item(sort == Sort::real);
        line.send();
    }
    tell("arena_at", nowhere, uintptr_t(arena));
    const char* const questions[] = {"GetBlockIdx", "GetBlockNum", "GetTaskRatio", "tiling_key"};
    for (const char* question : questions) Line(true, question, nowhere).send();
    for (Argument* each = arguments; each < arguments + count; ++each) {
        each->whole = next_answer();
        each->real = __builtin_bit_cast(double, each->whole);
        each->pointer = each->whole == INT64_MIN ? nullptr : arena + each->whole;
    }
    wb_block_idx = next_answer(), wb_block_num = next_answer(), wb_ratio = next_answer(), tiling_key = next_answer();
    wb_group = wb_block_idx / wb_ratio, wb_sub_block = wb_block_idx % wb_ratio;
}

// The process is gone by the time that the emulator has carried out its last calls.
void leave() { tell("done", nowhere), _exit(0); }

static void on_signal(int number, siginfo_t* info, void*) {
    Int offset = Int(uintptr_t(info->si_addr) - uintptr_t(arena)), slot = offset / slot_size;
    // GM starts out closed, so that the first load and the first store through a plain pointer make themselves known.
    if ((number == SIGSEGV || number == SIGBUS) && offset >= 0 && slot < slots) {
        char* middle = arena + slot * slot_size + slot_size / 2;
        Int readable = ask("plain_access", nowhere, offset);
        sees_changes = ask("sees_changes", nowhere);
        if (readable && !mprotect(middle, readable, PROT_READ)) return;
        if (Int size = ask("plain_store", nowhere, offset))
            if (!mprotect(middle, size, PROT_READ | PROT_WRITE)) return;
    }
    if (number == SIGSEGV && address_given.line && uintptr_t(info->si_addr) < (1 << 20))
        ask("unsupported", address_given, "a pointer from LocalTensor::GetPhyAddr");
    void* stack[24];
    Dl_info self, frame;
    dladdr((void*)&on_signal, &self);
    for (int i = 2, depth = backtrace(stack, 24); i < depth; ++i)
        if (dladdr(stack[i], &frame) && frame.dli_fbase == self.dli_fbase)
            tell("frame", nowhere, Int((char*)stack[i] - (char*)self.dli_fbase - (i > 2)));
    if (is_host && (number == SIGSEGV || number == SIGBUS) && ask("host_fault", nowhere, uintptr_t(info->si_addr))) return after_fault();
    ask("crash", nowhere, number);
    _exit(1);
}

static char* slot_sizes;  // numbers, with spaces between them

// Map each slot's arrays. The gaps must be reserved already, or else lie where nothing is.
static bool map_slots(int fd, bool reserved) {
    char* rest = slot_sizes;
    for (Int slot = 0, offset = 0; slot < slots; ++slot) {
        Int size = strtoll(rest, &rest, 10);
        char* middle = arena + slot * slot_size + slot_size / 2;
        if (mmap(middle, size, PROT_NONE, MAP_SHARED | (reserved ? MAP_FIXED : 0), fd, offset) != middle) return false;
        offset += size;
    }
    return true;
}

static void map_arena(int fd) {
    // Every block asks for the same address, since the pointers in a list's descriptor serve them all.
    arena = (char*)mmap((void*)(uintptr_t(1) << 44), slots * slot_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (arena != MAP_FAILED && map_slots(fd, true)) return;
    // Under `ulimit -v` the gaps cannot be reserved. These addresses lie far below the program and its libraries.
    const int address_bits[] = {44, 35};
    for (int bits : address_bits) {
        arena = (char*)(uintptr_t(1) << bits);
        if (map_slots(fd, false)) return;
    }
    ask("unmapped", nowhere);
}

// Runs before the learner's own globals are constructed.
__attribute__((constructor(101))) static void start() {
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    const char* channels = getenv("WORKBENCH_CHANNELS");
    if (!channels || sscanf(channels, "%d %d %d", &calls_fd, &answers_fd, &shared_fd) != 3) _exit(2);
    is_host = strstr(channels, "host");
    rlim_t longest_file = rlim_t(1) << (is_host ? 32 : 24);
    rlimit none{0, 0}, output{longest_file, longest_file};
    setrlimit(RLIMIT_CORE, &none), setrlimit(RLIMIT_FSIZE, &output);
    signal(SIGXFSZ, SIG_IGN);  // output past that size is dropped
    setvbuf(stdout, nullptr, _IONBF, 0);

    static char spare[1 << 17];  // for reporting a stack overflow
    stack_t stack{};
    stack.ss_sp = spare, stack.ss_size = sizeof spare;
    sigaltstack(&stack, nullptr);
    struct sigaction action {};
    action.sa_sigaction = on_signal, action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGALRM};
    for (int number : fatal) sigaction(number, &action, nullptr);

    slot_sizes = is_host ? nullptr : getenv("WORKBENCH_SLOTS");
    for (char* rest = slot_sizes; rest && strtoll(rest, &rest, 10);) ++slots;
    if (slots) map_arena(shared_fd);
}
}  // namespace wb

namespace AscendC {
TPipe::TPipe() { wb_pipe = this, wb::tell("new_pipe", wb::nowhere, id_); }
TPipe::~TPipe() { wb::tell("retire", wb::nowhere, id_); }

void TPipe::wb_init_buffer(wb::Queue& queue, wb::Int count, wb::Int bytes, wb::Site site) {
    queue.bytes_ = (bytes + 31) / 32 * 32;
    wb::tell("InitBuffer", site, id_, queue, count, bytes);
}
}  // namespace AscendC
