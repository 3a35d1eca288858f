/* The paper's experiment in plain C: relaxation on random 75/25 splits, with rate 2, a random start,
 * alphabetical classes and unscaled inputs, as `dendra cv --model mtn --preset paper` runs it.
 *
 *     relax DATA.csv online|offline SPLITS EPOCHS
 *
 * The CSV has a header, numbers, and the label last. Splits run in parallel under OpenMP. Each copies
 * its rows to contiguous float32 and works out |b|^2 once. A row takes one dot product for both its
 * vectors, and at most one pass to correct for both. It prints the mean test accuracy.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CLASSES = 256, RATE = 2 };

typedef struct {
    int rows, width, classes;
    float *x;
    int *y;
} Table;

static void fail(const char *message) {
    fprintf(stderr, "relax: %s\n", message);
    exit(1);
}

static void *resize(void *p, size_t bytes) {
    if (!(p = realloc(p, bytes))) fail("out of memory");
    return p;
}

static Table read_table(const char *path) {
    FILE *file = fopen(path, "r");
    char *line = NULL, *names[MAX_CLASSES];
    size_t size = 0, room = 0;
    Table t = {0};
    if (!file || getline(&line, &size, file) < 0) fail("cannot read the table");
    for (char *c = line; *c; c++) t.width += *c == ',';
    for (; getline(&line, &size, file) > 1; t.rows++) {
        if ((size_t)t.rows == room) {
            room = 2 * room + 1024;
            t.x = resize(t.x, room * t.width * sizeof *t.x);
            t.y = resize(t.y, room * sizeof *t.y);
        }
        char *at = line;
        for (int j = 0; j < t.width; j++) {
            t.x[(size_t)t.rows * t.width + j] = strtof(at, &at);
            if (*at++ != ',') fail("a cell is not a number");
        }
        at[strcspn(at, "\r\n")] = 0;
        int c = 0;
        while (c < t.classes && strcmp(names[c], at)) c++;
        if (c == MAX_CLASSES) fail("too many classes");
        if (c == t.classes) names[t.classes++] = strdup(at);
        t.y[t.rows] = c;
    }
    int rank[MAX_CLASSES] = {0};
    for (int a = 0; a < t.classes; a++)
        for (int b = 0; b < t.classes; b++) rank[a] += strcmp(names[b], names[a]) < 0;
    for (int r = 0; r < t.rows; r++) t.y[r] = rank[t.y[r]];
    free(line);
    fclose(file);
    return t;
}

static uint32_t next(uint64_t *state) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return *state >> 32;
}

static inline float dot(const float *restrict a, const float *restrict b, int n) {
    float sum = 0;
    for (int j = 0; j < n; j++) sum += a[j] * b[j];
    return sum;
}

static inline void add(float *restrict to, float factor, const float *restrict x, int n) {
    for (int j = 0; j < n; j++) to[j] += factor * x[j];
}

/* v holds the weights and then the thresholds. */
static void online(const Table *t, float *v, int epochs) {
    int n = t->width, last = t->classes - 1;
    float *thresholds = v + n, *square = resize(NULL, 2 * t->rows * sizeof(float)), *step = square + t->rows;
    for (int r = 0; r < t->rows; r++) {
        square[r] = dot(t->x + (size_t)r * n, t->x + (size_t)r * n, n);
        step[r] = RATE / (square[r] + 1);
    }
    for (int errors = 1; errors && epochs--;) {
        errors = 0;
        for (int r = 0; r < t->rows; r++) {
            const float *x = t->x + (size_t)r * n;
            int c = t->y[r], before = errors;
            float s = dot(v, x, n), up = 0, down = 0;
            if (c > 0 && s <= thresholds[c - 1]) {
                up = step[r] * (thresholds[c - 1] - s);
                thresholds[c - 1] -= up;
                s += up * square[r];
                errors++;
            }
            if (c < last && s >= thresholds[c]) {
                down = step[r] * (s - thresholds[c]);
                thresholds[c] += down;
                errors++;
            }
            if (errors > before) add(v, up - down, x, n);
        }
    }
    free(square);
}

static void offline(const Table *t, float *v, int epochs) {
    int n = t->width, last = t->classes - 1;
    float *thresholds = v + n, *g = resize(NULL, (n + last) * sizeof(float));
    for (int errors = 1; errors && epochs--;) {
        errors = 0;
        memset(g, 0, (n + last) * sizeof(float));
        for (int r = 0; r < t->rows; r++) {
            const float *x = t->x + (size_t)r * n;
            int c = t->y[r], sign = 0;
            float s = dot(v, x, n);
            if (c > 0 && s <= thresholds[c - 1]) g[n + c - 1]--, sign++, errors++;
            if (c < last && s >= thresholds[c]) g[n + c]++, sign--, errors++;
            if (sign) add(g, sign, x, n);
        }
        float square = dot(g, g, n + last);
        if (square > 0) add(v, -RATE * dot(v, g, n + last) / square, g, n + last);
    }
    free(g);
}

static int rising(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* Trains on a random three quarters, and returns the accuracy on the rest. */
static double split(const Table *all, int is_online, int epochs, uint64_t seed) {
    int n = all->width, last = all->classes - 1, right = 0;
    Table t = *all;
    t.x = resize(NULL, (size_t)t.rows * n * sizeof *t.x);
    t.y = resize(NULL, t.rows * sizeof *t.y);
    for (int r = 0; r < t.rows; r++) { /* an inside-out shuffle */
        int to = (uint64_t)next(&seed) * (r + 1) >> 32;
        if (to != r) {
            memcpy(t.x + (size_t)r * n, t.x + (size_t)to * n, n * sizeof *t.x);
            t.y[r] = t.y[to];
        }
        memcpy(t.x + (size_t)to * n, all->x + (size_t)r * n, n * sizeof *t.x);
        t.y[to] = all->y[r];
    }
    float *v = resize(NULL, (n + last) * sizeof *v);
    for (int j = 0; j < n + last; j++) v[j] = next(&seed) / 2147483648.0 - 1;
    qsort(v + n, last, sizeof *v, rising);
    t.rows -= t.rows / 4;
    (is_online ? online : offline)(&t, v, epochs);
    for (int r = t.rows; r < all->rows; r++) {
        float s = dot(v, t.x + (size_t)r * n, n);
        int output = 0;
        for (int i = 0; i < last; i++) output += v[n + i] <= s;
        right += output == t.y[r];
    }
    free(v);
    free(t.x);
    free(t.y);
    return (double)right / (all->rows - t.rows);
}

int main(int argc, char **argv) {
    if (argc != 5) fail("usage: relax DATA.csv online|offline SPLITS EPOCHS");
    Table t = read_table(argv[1]);
    int is_online = !strcmp(argv[2], "online"), splits = atoi(argv[3]), epochs = atoi(argv[4]);
    double accuracy = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : accuracy)
    for (int i = 0; i < splits; i++) accuracy += split(&t, is_online, epochs, 0x9e3779b97f4a7c15u * (i + 1));
    printf("{\"accuracy\": %.4f}\n", accuracy / splits);
}
