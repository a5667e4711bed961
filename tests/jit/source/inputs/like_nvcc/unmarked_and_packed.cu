struct Record { char tag; int count; } __attribute__((packed));
float apply(float x) { return x + sizeof(Record); }
