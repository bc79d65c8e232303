#include <greeting.h>
#include <stdio.h>

int main(void) { puts(GREETING " from the client"); }
