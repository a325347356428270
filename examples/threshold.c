/* A black box for `nporacle learn --program`: one line of 24 bits in, one bit out. */
#include <stdio.h>

static const int weights[24] = {3, -2, 5, 1, -4, 2, 7, -1, 0, 6, -3, 2, 4, -5, 1, 3, -7, 2, -2, 5, 1, -6, 4, 3};

int main(void) {
    char line[64];
    while (fgets(line, sizeof line, stdin)) {
        int sum = 0;
        for (int i = 0; i < 24; i++)
            sum += line[i] == '1' ? weights[i] : 0;
        printf("%d\n", sum >= 9);
        fflush(stdout);
    }
    return 0;
}
