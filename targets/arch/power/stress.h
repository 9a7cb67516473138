#define LINE 128
#define FLUSH_LINE "dcbf 0, %0"
