/* The run-time guard of `acasxu simulate --guard`. A plan is one second of some advisory, a hard
 * turn for 0 to 60 s, and then straight on for ever. The intruder is taken to fly straight. */

/* The two aircraft after some seconds, in ownship's first frame, and the least square of the range. */
struct path {
    double place[2], own[2], intruder[2], least;
};

static double least_square(const double place[2], double x, double y, double latest)
{
    double time = -(place[0] * x + place[1] * y) / (x * x + y * y);
    time = time > 0.0 ? (time < latest ? time : latest) : 0.0;
    x = place[0] + time * x;
    y = place[1] + time * y;
    return x * x + y * y;
}

static struct path after_a_second(struct path path, int advisory)
{
    const double *const arc = arcs[advisory], ahead = path.own[0], left = path.own[1];
    const double x = path.intruder[0] - (arc[2] * ahead - arc[3] * left);
    const double y = path.intruder[1] - (arc[2] * left + arc[3] * ahead);
    path.least = fmin(path.least, least_square(path.place, x, y, 1.0));
    path.place[0] += x;
    path.place[1] += y;
    path.own[0] = ahead * arc[0] - left * arc[1];
    path.own[1] = ahead * arc[1] + left * arc[0];
    return path;
}

/* Whether the plan that ends with `path` has the margin. It also raises `widest` to the plan's miss,
 * less its charge for these `seconds` of turning. */
static int has_margin(const struct path *path, int seconds, double *widest)
{
    const double x = path->intruder[0] - path->own[0], y = path->intruder[1] - path->own[1];
    const double parting = ACASXU_PARTING * ACASXU_PARTING * (x * x + y * y);
    const double square = fmin(fmin(path->least, least_square(path->place, x, y, DBL_MAX)), parting);
    *widest = fmax(*widest, sqrt(square) - ACASXU_CHARGE * seconds);
    return square >= ACASXU_MARGIN * ACASXU_MARGIN;
}

static int guarded(int previous, const double input[5], int advised)
{
    const int choices[5] = {advised, previous >= 0 && previous <= 4 ? previous : 0, 0, 3, 4};
    struct path start = {{0.0, 0.0}, {0.0, 0.0}, {0.0, 0.0}, DBL_MAX}, paths[2];
    double best = -DBL_MAX;
    int choice, turn, chosen = advised;
    if (advised < 0 || input[0] > ACASXU_RANGE)
        return advised < 0 ? advised : 0;
    start.place[0] = cos(input[1]) * input[0];
    start.place[1] = sin(input[1]) * input[0];
    start.own[0] = input[3];
    start.intruder[0] = cos(input[2]) * input[4];
    start.intruder[1] = sin(input[2]) * input[4];
    for (choice = 0; choice < 5; choice++) {
        const int first = choices[choice];
        double widest = -DBL_MAX;
        paths[0] = paths[1] = after_a_second(start, first);
        if (has_margin(&paths[0], first != 0, &widest))
            return first;
        for (turn = 0; turn < 2 * ACASXU_TURN_SECONDS; turn++) {
            paths[turn % 2] = after_a_second(paths[turn % 2], 3 + turn % 2);
            if (has_margin(&paths[turn % 2], turn / 2 + 2, &widest))
                return first;
        }
        if (widest > best) {
            best = widest;
            chosen = first;
        }
    }
    return chosen;
}
