#include <stdio.h>
#include <zstd.h>

int main(void) { printf("zstd %s\n", ZSTD_versionString()); }
