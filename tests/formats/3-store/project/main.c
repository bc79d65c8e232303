#include <far.h>
#include <near.h>
#include <stdio.h>
int part(void);
int main(void) { printf("%d\n", FAR + NEAR + FROM_FLAGS + part()); }
