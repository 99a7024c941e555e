/* The program that the tests record: `subject SCENARIO`. It uses no GPU. */
#include "config.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#if HAVE_NVTX
#include <nvtx3/nvToolsExt.h>
#if __has_include(<nvtx3/nvToolsExtPayload.h>)
#include <nvtx3/nvToolsExtPayload.h>
#endif
#endif

#define REQUIRE(condition) ((condition) ? (void)0 : exit(90))

static char **arguments;

static long cpu_ms(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

static inline __attribute__((always_inline)) void burn(long ms, unsigned step) {
    for (long until = cpu_ms() + ms; cpu_ms() < until;)
        for (volatile unsigned i = 0; i < 300000 * step; i += step)
            continue;
}

__attribute__((noinline)) static void burn_long(void) {
    burn(300, 1);
}

__attribute__((noinline)) static void burn_short(void) {
    burn(100, 3);
}

static void *run_thread(void *name) {
    pthread_setname_np(pthread_self(), name);
    if (strcmp(name, "sleeper") == 0) {
        usleep(400000);
    } else if (strcmp(name, "caller") == 0) {
        static char zeros[1 << 20];
        int fd = open("/dev/zero", O_RDONLY);
        while (cpu_ms() < 300)
            REQUIRE(read(fd, zeros, sizeof zeros) > 0);
    } else {
        burn_long();
        burn_short();
    }
    usleep(150000);
    return NULL;
}

/* All share one CPU, so that the busy ones preempt each other. */
static void threads(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    static char names[][8] = {"burner", "caller", "sleeper"};
    pthread_t started[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&started[i], NULL, run_thread, names[i]);
    for (int i = 0; i < 3; i++)
        pthread_join(started[i], NULL);
}

static void burn_in_child(void) {
    if (fork() == 0)
        burn_long();
    else
        wait(NULL);
}

/* Runs a command as a container would, with perf_event_open refused. */
static void deny_perf(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, 0x00050000 | EPERM),
        BPF_STMT(BPF_RET | BPF_K, 0x7fff0000),
    };
    enum {
        NO_NEW_PRIVILEGES = 38,
        FILTER_MODE = 2
    };
    REQUIRE(prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, FILTER_MODE, &(struct sock_fprog){4, rules}) == 0);
    execvp(arguments[2], arguments + 2);
}

static void announce_ready(void) {
    FILE *file = fopen("pid.new", "w");
    REQUIRE(file && fprintf(file, "%d\n", (int)getpid()) > 0 && fclose(file) == 0);
    REQUIRE(rename("pid.new", "pid") == 0);
}

/* Queued signals are never merged, so each delivery counts. SIGRTMIN + 1 ends it. */
static void count_signals(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGRTMIN);
    sigaddset(&set, SIGRTMIN + 1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    announce_ready();
    int count = 0;
    while (sigtimedwait(&set, NULL, &(struct timespec){100, 0}) == SIGRTMIN)
        count++;
    printf("%d\n", count);
}

#if HAVE_NVTX
static void *end_range(void *id) {
    nvtxNameOsThreadA((uint32_t)syscall(SYS_gettid), "a name beyond fifteen bytes");
    nvtxRangeEnd(*(nvtxRangeId_t *)id);
    nvtxMarkW(L"\u8ba1\U0001f680");
    return NULL;
}

static void nvtx(void) {
    nvtxRangeId_t whole = nvtxRangeStartA("whole");
    nvtxDomainHandle_t domain = nvtxDomainCreateA("physics");
    REQUIRE(domain == nvtxDomainCreateW(L"physics"));
    nvtxEventAttributes_t event = {.version = NVTX_VERSION, .size = sizeof event};
    event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    event.message.registered = nvtxDomainRegisterStringA(domain, "registered");
    char name[] = "outer";
    errno = EDOM;
    REQUIRE(nvtxRangePop() < 0 && nvtxRangePushA(name) == 0);
    name[0] = 'X';
    REQUIRE(nvtxDomainRangePushEx(domain, &event) == 0 && nvtxRangePushW(L"inn\u00e9r") == 1);
    REQUIRE(nvtxDomainRangePop(domain) == 0 && nvtxRangePop() == 1 && nvtxRangePop() == 0);
    REQUIRE(errno == EDOM);
    nvtxDomainMarkEx(domain, &event);
    nvtxMarkA(NULL);
    nvtxMarkEx(NULL);
    nvtxRangeEnd(12345);
    pthread_t other;
    pthread_create(&other, NULL, end_range, &whole);
    pthread_join(other, NULL);
    nvtxRangePushA("never popped");
}

static void payloads(void) {
#ifdef NVTX3EXT_CBID_nvtxDomainIsEnabled
    nvtxRangePushA("outer");
    REQUIRE(nvtxDomainIsEnabled(NULL) == 1 && nvtxRangePushPayload(NULL, NULL, 0) == 1);
    REQUIRE(nvtxRangePop() == 1 && nvtxRangePopPayload(NULL, NULL, 0) == 0);
    nvtxRangeEndPayload(NULL, nvtxRangeStartPayload(NULL, NULL, 0), NULL, 0);
#else
    exit(91);
#endif
}

static void ranges(const char *name, long count) {
    for (long i = 0; i < count; i++) {
        nvtxRangePushA(name);
        nvtxRangePop();
    }
}

static void *flood_thread(void *unused) {
    for (int i = 0; i < 50000; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "name %d", i % 20000);
        ranges(name, 1);
    }
    return unused;
}

static void flood(void) {
    nvtxInitialize(NULL); /* NVTX itself spins for ever in a child forked during its set-up */
    pthread_t started[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&started[i], NULL, flood_thread, NULL);
    /* Whichever lock a thread holds at this moment, the children must not need it. */
    for (int i = 0; i < 10; i++) {
        if (fork() == 0) {
            ranges("child", 1);
            _exit(0);
        }
    }
    for (int i = 0; i < 4; i++)
        pthread_join(started[i], NULL);
    while (wait(NULL) > 0)
        continue;
}

static void leaf(void) {
    ranges(arguments[2], 3);
}

static void children(void) {
    nvtxRangePushA("parent");
    if (fork() == 0) {
        ranges("forked", 2);
        nvtxRangePop();
        _exit(0);
    }
    wait(NULL);
    if (fork() == 0) {
        REQUIRE(chdir("/") == 0);
        execl("/proc/self/exe", "subject", "leaf", "executed", (char *)NULL);
    }
    wait(NULL);
    nvtxRangePop();
}

static void wait_for_file(const char *name) {
    for (int i = 0; i < 10000 && access(name, F_OK) != 0; i++)
        usleep(10000);
}

/* Records five ranges, and five more once the file "go" exists. */
static void stages(void) {
    nvtxRangePushA("open");
    ranges("first", 5);
    announce_ready();
    wait_for_file("go");
    ranges("second", 5);
    nvtxRangePop();
}

static void end_badly(void) {
    ranges("before", 5);
    if (strcmp(arguments[2], "_exit") == 0)
        _exit(7);
    if (strcmp(arguments[2], "pthread_exit") == 0)
        pthread_exit(NULL);
    abort();
}

/* Takes over every descriptor, and checks that nothing but itself writes to them. */
static void close_all(void) {
    ranges("before", 5);
    wait_for_file("go");
    for (int fd = 3; fd < 64; fd++)
        close(fd);
    for (int i = 0; i < 16; i++)
        REQUIRE(open("own", O_WRONLY | O_CREAT | O_APPEND, 0600) >= 0);
    ranges("after", 5);
}

static void leak(void) {
    for (int i = 0; i < 5000; i++) {
        nvtxRangePushA("pushed");
        nvtxRangeStartA("started");
    }
}

static void *start_many(void *unused) {
    for (int i = 0; i < 3000; i++)
        nvtxRangeEnd(nvtxRangeStartA("ended"));
    for (int i = 0; i < 2000; i++)
        nvtxRangeStartA("open");
    return unused;
}

static void many_open(void) {
    pthread_t started[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&started[i], NULL, start_many, NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(started[i], NULL);
}

static void windows(void) {
    nvtxRangePushA("around");
    for (int i = 0; i < 2; i++) {
        ranges("outside", 3);
        usleep(20000);
        nvtxRangePushA("wanted");
        ranges("inside", 3);
        nvtxRangePop();
        usleep(1000);
    }
    nvtxRangePop();
}

static void ticks(void) {
    nvtxRangePushA("around");
    for (int i = 0; i < 1500; i++) {
        nvtxMarkA("tick");
        usleep(1000);
    }
}

static void numbered(void) {
    for (long i = 0, count = strtol(arguments[2], NULL, 10); i < count; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "step %ld", i);
        ranges(name, 1);
    }
}

static void fill(void) {
    ranges("before", 5);
    for (int i = 0; i < 8; i++)
        flood_thread(NULL);
}
#endif

int main(int count, char **given) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        {"threads", threads},
        {"burn-in-child", burn_in_child},
        {"deny-perf", deny_perf},
        {"count-signals", count_signals},
#if HAVE_NVTX
        {"nvtx", nvtx},
        {"payloads", payloads},
        {"flood", flood},
        {"leaf", leaf},
        {"children", children},
        {"stages", stages},
        {"end-badly", end_badly},
        {"close-all", close_all},
        {"leak", leak},
        {"many-open", many_open},
        {"windows", windows},
        {"ticks", ticks},
        {"fill", fill},
        {"numbered", numbered},
#endif
    };
    arguments = given;
    for (size_t i = 0; count > 1 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(scenarios[i].name, given[1]) == 0) {
            scenarios[i].run();
            return 0;
        }
    }
    return 91;
}
