#define FLUSH_LINE "dc civac, %0"
