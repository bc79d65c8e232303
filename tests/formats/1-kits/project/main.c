#include <stdio.h>
int plain(void), kernel(void);
int main(void) {
#ifdef WITH_KERNEL
  printf("%d\n", plain() + kernel());
#else
  printf("%d\n", plain());
#endif
}
