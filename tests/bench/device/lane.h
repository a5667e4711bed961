// What one block of the persistent kernel tells the host, through mapped memory.
#ifndef BENCH_LANE_H
#define BENCH_LANE_H

struct Lane {
    unsigned long long parked_at; // by the device's clock, in nanoseconds; 0 before the first park
    unsigned long long paused_ns; // in all, from each park to the first result after it
    float result;                 // written after paused_ns
};

#endif
