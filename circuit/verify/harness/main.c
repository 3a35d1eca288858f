/* Calls each exported C function. See software.go for the files. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"
#include "model_int.h"

static FILE *answers;

static void answer(int32_t n) { fwrite(&n, sizeof n, 1, answers); }

static char *read_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    char *data;
    if (!file || fseek(file, 0, SEEK_END) != 0)
        exit(2);
    *size = (size_t)ftell(file);
    rewind(file);
    if (!(data = malloc(*size + 1)) || fread(data, 1, *size, file) != *size)
        exit(2);
    fclose(file);
    return data;
}

static const float *columns[MODEL_INPUTS + 1];

static const float *row(size_t r)
{
    static float x[MODEL_INPUTS + 1];
    for (int i = 0; i < MODEL_INPUTS; i++)
        x[i] = columns[i][r];
    return x;
}

/* Runs batches of awkward sizes, and checks that each writes no further than it should. */
static void batches(size_t rows)
{
    static const size_t sizes[] = {0, 1, 31, 64, 513, 512, 70001};
    int32_t *classes = malloc((rows + 1) * sizeof *classes);
    for (size_t start = 0, n = 0, size; start < rows; start += size, n++) {
        const float *part[MODEL_INPUTS + 1] = {0};
        size = sizes[n % 7] < rows - start ? sizes[n % 7] : rows - start;
        for (int i = 0; i < MODEL_INPUTS; i++)
            part[i] = columns[i] + start;
        classes[start + size] = -1;
        model_predict_batch(part, size, classes + start);
        if (classes[start + size] != -1) {
            puts("error: model_predict_batch writes past its last row");
            exit(1);
        }
    }
    fwrite(classes, sizeof *classes, rows, answers);
    free(classes);
}

static const model_int_input *integer_row(const int64_t *all, size_t r)
{
    static model_int_input x[MODEL_INPUTS + 1];
    for (int i = 0; i < MODEL_INPUTS; i++)
        x[i] = (model_int_input)all[1 + r * MODEL_INPUTS + (size_t)i];
    return x;
}

static void labels(const char *const *names)
{
    for (int k = 0; k < MODEL_CLASSES; k++)
        for (size_t i = 0; i <= strlen(names[k]); i++)
            answer((unsigned char)names[k][i]);
}

int main(void)
{
    size_t size;
    const int32_t *head = (const int32_t *)read_file("rows.bin", &size);
    const int64_t *integers = (const int64_t *)read_file("integers.bin", &size);
    const char *categories = read_file("categories.bin", &size);
    const size_t rows = (size_t)head[0], probes = (size_t)head[1];
    model_int_input encoded[MODEL_INPUTS + 1];
    int32_t scores[MODEL_CLASSES];
    if (head[2] != MODEL_INPUTS || !(answers = fopen("answers.bin", "wb")))
        return 2;
    for (int i = 0; i < MODEL_INPUTS; i++)
        columns[i] = (const float *)(head + 3) + rows * (size_t)i;

    for (size_t r = 0; r < rows; r++)
        answer(model_predict(row(r)));
    batches(rows);
#ifdef VOTE
    for (size_t r = 0; r < probes; r++) {
        model_scores(row(r), scores);
        fwrite(scores, sizeof scores, 1, answers);
    }
#endif
    for (size_t r = 0; r < probes; r++) {
        model_encode(row(r), encoded);
        for (int i = 0; i < MODEL_INPUTS; i++)
            answer((int32_t)(encoded[i] ^ (int64_t)encoded[i] >> 32));
    }
    for (size_t r = 0; r < rows; r++) {
        model_encode(row(r), encoded);
        answer(model_int_predict(encoded));
    }
    for (size_t r = 0; r < (size_t)integers[0]; r++)
        answer(model_int_predict(integer_row(integers, r)));
#ifdef VOTE
    for (size_t r = 0; r < (size_t)integers[0]; r++) {
        model_int_scores(integer_row(integers, r), scores);
        fwrite(scores, sizeof scores, 1, answers);
    }
#endif
    labels(model_class_names);
    labels(model_int_class_names);
    for (const char *entry = categories; entry < categories + size; entry += strlen(entry) + 1)
        answer((int32_t)model_category(atoi(entry), strchr(entry, ' ') + 1));
    (void)scores;
    return fclose(answers) != 0;
}
