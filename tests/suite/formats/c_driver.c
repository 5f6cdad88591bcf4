/* Reads rows of the five inputs, previous and tau, as doubles. It writes the size of the tables,
 * and then for each row the advisory, the five costs, and the sine and cosine of theta. */

#include <stdio.h>

#include "policy.c"

int main(void)
{
    double row[7], size = (double)(sizeof models + sizeof features + sizeof steps);
    size += (double)(sizeof doubles + sizeof singles);
#if ACASXU_HAS_TREES
    size += (double)(sizeof trees + sizeof groups + sizeof branches);
#endif
#if ACASXU_HAS_NETWORKS
    size += (double)sizeof layers;
#endif
#if ACASXU_HAS_REGIONS
    size += (double)(sizeof halfway + sizeof regions);
#endif
    fwrite(&size, sizeof size, 1, stdout);
    while (fread(row, sizeof row, 1, stdin) == 1) {
        double answer[8] = {0.0};
        answer[0] = acasxu_advise((int)row[5], row[6], row);
        acasxu_costs((int)row[5], row[6], row, answer + 1);
#if ACASXU_HAS_WAVES
        answer[6] = wave(row[1], 0);
        answer[7] = wave(row[1], 1);
#endif
        fwrite(answer, sizeof answer, 1, stdout);
    }
    return 0;
}
