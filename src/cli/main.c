#include <stdio.h>

int main(void) {
    puts("auger " AUGER_VERSION);
    return 0;
}
