/* Each neuron adds its terms in the order of its inputs. Taking an input at a time keeps that, and
 * lets the compiler use vectors, and most inputs be skipped, as a ReLU has made them zero. */
static void apply(const struct layer *layer, const float *restrict from, float *restrict to)
{
    const float *weights = singles + layer->first_value;
    const uint32_t neurons = layer->neurons;
    uint32_t i, j;
    for (j = 0; j < neurons; j++)
        to[j] = weights[j];
    for (i = 0; i < layer->inputs; i++) {
        const float x = from[i];
        float *sum = to;
        weights += neurons;
        if (x == 0.0f)
            continue;
        for (j = 0; j < neurons / 4; j++, sum += 4) {
            const float *four = weights + 4 * j;
            sum[0] += four[0] * x;
            sum[1] += four[1] * x;
            sum[2] += four[2] * x;
            sum[3] += four[3] * x;
        }
        for (j *= 4; j < neurons; j++)
            to[j] += weights[j] * x;
    }
    if (layer->has_relu)
        for (j = 0; j < neurons; j++)
            to[j] = to[j] < 0.0f ? 0.0f : to[j];
}

static void run_network(const struct model *model, const double *values, double sums[5])
{
    float neurons[2][ACASXU_WIDEST] = {{0.0f}};
    uint32_t i;
    for (i = 0; i < model->features; i++) {
        const double *units = doubles + features[model->first_feature + i].first;
        const double x = values[i] < units[0] ? units[0] : values[i] > units[1] ? units[1] : values[i];
        neurons[0][i] = (float)((x - units[2]) / units[3]);
    }
    for (i = 0; i < model->parts; i++)
        apply(&layers[model->first_part + i], neurons[i % 2], neurons[(i + 1) % 2]);
    for (i = 0; i < 5; i++)
        sums[i] = (double)neurons[model->parts % 2][i];
}
