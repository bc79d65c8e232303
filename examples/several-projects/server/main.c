#include <greeting.h>
#include <stdio.h>

int main(void) {
#ifdef TRACE
  puts("trace: starting");
#endif
  puts(GREETING " from the server");
}
