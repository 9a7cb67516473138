#define FLUSH_LINE "clflush (%0)"
