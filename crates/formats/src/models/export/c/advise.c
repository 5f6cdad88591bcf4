static double value_of(const struct feature *feature, const double row[7])
{
#if ACASXU_HAS_WAVES
    if (feature->kind == SINE || feature->kind == COSINE) {
        const double radius = feature->times < 0 ? 1.0 : row[feature->times];
        return radius * wave(row[feature->from], feature->kind == COSINE);
    }
#endif
    return feature->kind == CONSTANT ? feature->constant : row[feature->from];
}

static double finish(const struct model *model, int advisory, double sum)
{
    uint32_t i;
    for (i = 0; i < model->steps; i++) {
        const struct step *step = &steps[model->first_step + i];
        const double by = step->by[advisory];
        sum = step->kind == MULTIPLY ? sum * by
            : step->kind == DIVIDE   ? sum / by
            : step->kind == ADD      ? sum + by
                                     : to_single(sum);
    }
    return sum;
}

int acasxu_costs(int previous, double tau, const double input[5], double costs[5])
{
    const struct model *model = models;
    double row[7], values[ACASXU_FEATURES] = {0.0}, sums[5] = {0.0};
    uint32_t feature;
    int i, best = 0;
    for (i = 0; i < 5; i++) {
        row[i] = input[i];
        if (!isfinite(row[i]))
            return -1;
    }
    row[5] = previous;
    row[6] = tau;
#if ACASXU_TAKES_REGION
    if (previous < 0 || previous > 4 || !isfinite(tau))
        return -1;
#endif
#if ACASXU_HAS_REGIONS
    /* The region of the nearest tau. A tie goes to the lower one. */
    i = 0;
    while (i < 8 && tau > halfway[i])
        i++;
    if (regions[9 * previous + i] < 0)
        return -1;
    model += regions[9 * previous + i];
#endif
    for (feature = 0; feature < model->features; feature++)
        values[feature] = value_of(&features[model->first_feature + feature], row);
#if ACASXU_HAS_TREES
    if (model->kind != NETWORK)
        add_trees(model, values, sums);
#endif
#if ACASXU_HAS_NETWORKS
    if (model->kind == NETWORK)
        run_network(model, values, sums);
#endif
    for (i = 0; i < 5; i++) {
        costs[i] = model->outputs[i] < 0 ? HUGE_VAL : finish(model, i, sums[model->outputs[i]]);
        if (costs[i] < costs[best])
            best = i;
    }
    /* Where the costs overflow, no advisory is the lowest. */
    return costs[best] < HUGE_VAL ? best : -1;
}

int acasxu_advise(int previous, double tau, const double input[5])
{
    double costs[5];
#if ACASXU_HAS_GUARD
    return guarded(previous, input, acasxu_costs(previous, tau, input, costs));
#else
    return acasxu_costs(previous, tau, input, costs);
#endif
}
