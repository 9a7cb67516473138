#define LINE 256
