// A small multi-threaded event-processing framework, in the style of Gaudi/Athena.
//
// Build: g++ -O2 -g -pthread -Iinclude event_loop.cc -o event_loop
// Usage: event_loop [EVENTS=200] [THREADS=4] [--truth]
//
// True bottlenecks:
//   1. Start-up: Geometry::build runs on one thread before the first event.
//   2. "TrackFit" and "MuonFit" are two instances of ONE class, Fitter<Kalman>.
//      TrackFit costs 4 times more; function names cannot tell them apart.
//   3. "CaloCluster" is 40 times slower in events 5 to 14, and only there.
//   4. "Output" holds a mutex while it compresses and waits for (simulated) storage.
//      It uses little CPU, but the other threads queue behind it.
// --truth prints stopwatch times, to check a profiler against.
#include <auger.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace fw {

inline double now(clockid_t clock) {
    timespec t;
    clock_gettime(clock, &t);
    return t.tv_sec + 1e-9 * t.tv_nsec;
}

struct Random {
    uint64_t state;
    double next() {
        state = state * 6364136223846793005ULL + 1442695040888963407ULL;
        return (state >> 11) * 0x1p-53;
    }
};

struct Hit {
    double x, y, energy;
};

struct Event {
    int number;
    std::vector<Hit> hits;
    double result = 0;
};

class Geometry {
  public:
    __attribute__((noinline)) void build() {
        Random random{7};
        for (int i = 0; i < 2500000; ++i)
            cells_[int(random.next() * 100000)] += std::sin(i * 1e-3);
    }
    double alignment(int cell) const {
        return 1e-6 * cells_.lower_bound(cell % 90000)->second;
    }

  private:
    std::map<int, double> cells_;
};

class Algorithm {
  public:
    explicit Algorithm(std::string name) : name(std::move(name)) {
    }
    virtual ~Algorithm() = default;
    virtual void execute(Event &event) = 0;

    const std::string name;
    std::atomic<long> cpu_us{0}, wall_us{0}, cpu_us_5_to_14{0};
};

class HitDecoder : public Algorithm {
  public:
    HitDecoder(std::string name, const Geometry &geometry) : Algorithm(name), geometry_(geometry) {
    }
    void execute(Event &event) override {
        Random random{uint64_t(event.number)};
        for (int i = 0; i < 8000; ++i)
            event.hits.push_back(
                {random.next() + geometry_.alignment(i), random.next(), random.next()});
        std::sort(event.hits.begin(), event.hits.end(),
                  [](const Hit &a, const Hit &b) { return a.x < b.x; });
    }

  private:
    const Geometry &geometry_;
};

struct Kalman {
    double state = 0, variance = 1;
    void update(const Hit &hit) {
        const double gain = variance / (variance + hit.energy + 0.1);
        state += gain * (hit.y - state);
        variance = (1 - gain) * variance + 0.01;
    }
};

template <class Filter> class Fitter : public Algorithm {
  public:
    Fitter(std::string name, int passes) : Algorithm(name), passes_(passes) {
    }
    void execute(Event &event) override {
        Filter filter;
        for (int pass = 0; pass < passes_; ++pass)
            for (const Hit &hit : event.hits)
                filter.update(hit);
        event.result += filter.state;
    }

  private:
    const int passes_;
};

class CaloCluster : public Algorithm {
  public:
    using Algorithm::Algorithm;
    void execute(Event &event) override {
        const bool noise_burst = event.number >= 5 && event.number < 15;
        const int seeds = noise_burst ? 400 : 10;
        for (int s = 0; s < seeds; ++s)
            for (const Hit &hit : event.hits)
                event.result += weight(event.hits[s], hit);
    }

  private:
    static double weight(const Hit &seed, const Hit &hit) {
        return 1e-6 * hit.energy * std::exp(-std::hypot(seed.x - hit.x, seed.y - hit.y));
    }
};

class Output : public Algorithm {
  public:
    using Algorithm::Algorithm;
    void execute(Event &event) override {
        const double asked = now(CLOCK_MONOTONIC);
        std::lock_guard<std::mutex> lock(mutex_);
        lock_wait += now(CLOCK_MONOTONIC) - asked;
        uint64_t hash = uint64_t(event.result * 1e6);
        for (int pass = 0; pass < 10; ++pass)
            for (const Hit &hit : event.hits)
                hash = (hash ^ uint64_t(hit.x * 1e6)) * 1099511628211ULL;
        checksum ^= hash;
        std::this_thread::sleep_for(std::chrono::milliseconds(12));
    }

    uint64_t checksum = 0;
    double lock_wait = 0;

  private:
    std::mutex mutex_;
};

class Scheduler {
  public:
    template <class T, class... Args> T &add(Args &&...args) {
        algorithms.push_back(std::make_unique<T>(std::forward<Args>(args)...));
        return static_cast<T &>(*algorithms.back());
    }

    void run(int events, int threads) {
        std::vector<std::thread> workers;
        for (int t = 0; t < threads; ++t)
            workers.emplace_back([this, events] {
                for (int n; (n = next_event_++) < events;)
                    process(n);
            });
        for (auto &worker : workers)
            worker.join();
    }

    std::vector<std::unique_ptr<Algorithm>> algorithms;

  private:
    void process(int number) {
        const auger::event numbered(number);
        Event event{number, {}};
        for (auto &algorithm : algorithms) {
            AUGER_REGION(algorithm->name);
            const double cpu = now(CLOCK_THREAD_CPUTIME_ID), wall = now(CLOCK_MONOTONIC);
            algorithm->execute(event);
            const long used = long(1e6 * (now(CLOCK_THREAD_CPUTIME_ID) - cpu));
            algorithm->cpu_us += used;
            algorithm->wall_us += long(1e6 * (now(CLOCK_MONOTONIC) - wall));
            if (number >= 5 && number < 15)
                algorithm->cpu_us_5_to_14 += used;
        }
    }

    std::atomic<int> next_event_{0};
};

} // namespace fw

int main(int argc, char **argv) {
    const bool truth = argc > 1 && std::string(argv[argc - 1]) == "--truth";
    argc -= truth;
    const int events = argc > 1 ? std::atoi(argv[1]) : 200;
    const int threads = argc > 2 ? std::atoi(argv[2]) : 4;

    const double start = fw::now(CLOCK_MONOTONIC);
    fw::Geometry geometry;
    geometry.build();
    const double ready = fw::now(CLOCK_MONOTONIC), startup_cpu = fw::now(CLOCK_PROCESS_CPUTIME_ID);

    fw::Scheduler scheduler;
    scheduler.add<fw::HitDecoder>("HitDecoder", geometry);
    scheduler.add<fw::Fitter<fw::Kalman>>("TrackFit", 40);
    scheduler.add<fw::Fitter<fw::Kalman>>("MuonFit", 10);
    scheduler.add<fw::CaloCluster>("CaloCluster");
    auto &output = scheduler.add<fw::Output>("Output");
    scheduler.run(events, threads);
    std::printf("events %d checksum %016llx\n", events, (unsigned long long)output.checksum);

    if (!truth)
        return 0;
    std::fprintf(
        stderr,
        "truth: wall %.2f s, cpu %.2f s; start-up wall %.2f s, cpu %.2f s; lock wait %.2f s\n",
        fw::now(CLOCK_MONOTONIC) - start, fw::now(CLOCK_PROCESS_CPUTIME_ID), ready - start,
        startup_cpu, output.lock_wait);
    for (auto &a : scheduler.algorithms)
        std::fprintf(stderr, "  %-12s cpu %.3f s  wall %.3f s  cpu in events 5-14 %.3f s\n",
                     a->name.c_str(), 1e-6 * a->cpu_us, 1e-6 * a->wall_us,
                     1e-6 * a->cpu_us_5_to_14);
}
