// Mapped memory through which the host gives a persistent kernel one task at a time.
typedef struct mailbox {
    unsigned asked, answered;
    unsigned starts;
    unsigned stubborn;  // while set, the kernel will not park
    unsigned timed_out; // set if it has ended without being asked to
    float result;
} mailbox;
