/* An integer in the order of the doubles. Comparing these is exact even where subnormal numbers
 * are flushed, as the threshold just below zero that a repair makes would be. */
static int64_t order_of(double value)
{
    union { double value; uint64_t bits; } both;
    int64_t size;
    both.value = value;
    size = (int64_t)(both.bits & (uint64_t)INT64_MAX);
    return both.bits >> 63 ? -size : size;
}

/* How many of the feature's thresholds are below `value`. */
static uint32_t rank_of(const struct feature *feature, double value)
{
    const int64_t order = order_of(value);
    uint32_t low = 0, high = feature->count;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (order_of(doubles[feature->first + middle]) < order)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint32_t leaf_of(const struct tree *tree, const uint32_t *ranks)
{
    const struct branch *own = branches + tree->first_branch;
    uint32_t at = 0, level;
    if (tree->is_oblivious) {
        for (level = 0; level < tree->branches; level++)
            at |= (uint32_t)(ranks[own[level].feature] > own[level].threshold) << level;
        return at;
    }
    while (at < tree->branches)
        at = ranks[own[at].feature] > own[at].threshold ? own[at].high : own[at].low;
    return at - tree->branches;
}

static uint32_t bits_in(uint32_t word)
{
    word -= word >> 1 & 0x55555555u;
    word = (word & 0x33333333u) + (word >> 2 & 0x33333333u);
    return (uint32_t)(((word + (word >> 4)) & 0x0f0f0f0fu) * 0x01010101u) >> 24;
}

static void add_trees(const struct model *model, const double *values, double sums[5])
{
    uint32_t ranks[ACASXU_FEATURES], i, j;
    for (i = 0; i < model->features; i++)
        ranks[i] = rank_of(&features[model->first_feature + i], values[i]);
    for (j = 0; j < 5; j++)
        sums[j] = doubles[model->start + j];
    for (i = 0; i < model->parts; i++) {
        const struct tree *tree = &trees[model->first_part + i];
        const uint32_t leaf = leaf_of(tree, ranks), bit = (uint32_t)1 << leaf % 32;
        const struct group *group = &groups[tree->first_group + leaf / 32];
        const uint32_t row = group->stored_before + bits_in(group->stored & (bit - 1));
        const uint32_t at = tree->first_value + row * tree->width;
        if (!(group->stored & bit))
            continue;
        for (j = 0; j < tree->width; j++) {
            const double value = tree->has_singles ? (double)singles[at + j] : doubles[at + j];
            const double sum = sums[tree->first_output + j] + value;
            sums[tree->first_output + j] = model->kind == SINGLE_TREES ? to_single(sum) : sum;
        }
    }
}
