// Mapped memory through which the host gives a persistent kernel one task at a time.
typedef struct mailbox {
    unsigned asked, answered;
    unsigned starts;
    unsigned stubborn; // while set, the kernel will not park
    float result;
} mailbox;
