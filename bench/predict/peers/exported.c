/* Prints the nanoseconds for a row of the exported one-row and bitsliced functions. Each gets the
 * rows in the layout that suits it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "model.h"

static double now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1e9 + t.tv_nsec;
}

int main(void)
{
    static int32_t one[ROWS], batch[ROWS];
    const size_t values = (size_t)ROWS * MODEL_INPUTS;
    float *by_column = malloc(values * sizeof(float)), *by_row = malloc(values * sizeof(float));
    const float *columns[MODEL_INPUTS];
    FILE *file = fopen("rows.bin", "rb");
    double least[2] = {1e99, 1e99};
    if (!file || fread(by_column, sizeof(float), values, file) != values)
        return 1;
    for (size_t i = 0; i < MODEL_INPUTS; i++) {
        columns[i] = by_column + i * ROWS;
        for (size_t r = 0; r < ROWS; r++)
            by_row[r * MODEL_INPUTS + i] = columns[i][r];
    }
    for (int sliced = 0; sliced < 2; sliced++) {
        for (double begin = now(), start = begin; start - begin < 3e8; start = now()) {
            if (sliced)
                model_predict_batch(columns, ROWS, batch);
            else
                for (size_t r = 0; r < ROWS; r++)
                    one[r] = model_predict(by_row + r * MODEL_INPUTS);
            const double took = now() - start;
            least[sliced] = took < least[sliced] ? took : least[sliced];
        }
    }
    printf("%f %f\n", least[0] / ROWS, least[1] / ROWS);
    return memcmp(one, batch, sizeof one) != 0;
}
