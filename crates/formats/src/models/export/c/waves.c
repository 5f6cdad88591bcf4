/* Sines differ in the last place from one library to the next, and one last place can cross a
 * threshold. So this is the method that acasxu uses, which is that of Sun's fdlibm: take away the
 * nearest multiple of pi/2, keeping the rest as `x + tail`, and then use a polynomial. */

static uint32_t high_bits(double value)
{
    union { double value; uint64_t bits; } both;
    both.value = value;
    return (uint32_t)(both.bits >> 32) & 0x7fffffffu;
}

static double small_sine(double x, double tail, int has_tail)
{
    const double first = -0x1.5555555555549p-3, z = x * x, cube = z * x;
    const double rest = 0x1.111111110f8a6p-7 +
        z * (-0x1.a01a019c161d5p-13 + z * 0x1.71de357b1fe7dp-19) +
        z * (z * z) * (-0x1.ae5e68a2b9cebp-26 + z * 0x1.5d93a5acfd57cp-33);
    if (!has_tail)
        return x + cube * (first + z * rest);
    return x - ((z * (0.5 * tail - cube * rest) - tail) - cube * first);
}

static double small_cosine(double x, double tail)
{
    const double z = x * x, square = z * z, half = 0.5 * z, most = 1.0 - half;
    const double rest =
        z * (0x1.555555555554cp-5 + z * (-0x1.6c16c16c15177p-10 + z * 0x1.a01a019cb159p-16)) +
        square * square * (-0x1.27e4f809c52adp-22 + z * (0x1.1ee9ebdb4b1c4p-29 + z * -0x1.8fae9be8838d4p-37));
    return most + (((1.0 - most) - half) + (z * rest - x * tail));
}

static double wave(double angle, int is_cosine)
{
    /* pi/2 in pieces of 33 bits, each with what it leaves out. */
    static const double pieces[3][2] = {
        {0x1.921fb544p0, 0x1.0b4611a626331p-34},
        {0x1.0b4611a6p-34, 0x1.3198a2e037073p-69},
        {0x1.3198a2ep-69, 0x1.b839a252049c1p-104},
    };
    const uint32_t size = high_bits(angle);
    const int is_near_axis =
        size == 0x3ff921fbu || size == 0x400921fbu || size == 0x4012d97cu || size == 0x401921fbu;
    const int is_easy = size <= 0x401c463bu && !is_near_axis;
    double quarters, head, error, x, result;
    uint32_t quadrant;
    int piece;
    if (size <= 0x3fe921fbu && is_cosine)
        return size < 0x3e46a09eu ? 1.0 : small_cosine(angle, 0.0);
    if (size <= 0x3fe921fbu)
        return size < 0x3e500000u ? angle : small_sine(angle, 0.0, 0);
    /* Past 1.6 million radians, the last place is the library's. */
    if (size >= 0x413921fbu)
        return is_cosine ? cos(angle) : sin(angle);
    if (is_easy) {
        quarters = 1 + (size > 0x4002d97cu) + (size > 0x400f6a7au) + (size > 0x4015fdbcu);
        quarters = angle < 0.0 ? -quarters : quarters;
    } else {
        quarters = (angle * 0x1.45f306dc9c883p-1 + 0x1.8p52) - 0x1.8p52;
    }
    head = angle - quarters * pieces[0][0];
    error = quarters * pieces[0][1];
    x = head - error;
    for (piece = 1; piece < 3 && !is_easy; piece++) {
        const double before = head, more = quarters * pieces[piece][0];
        if ((int)(size >> 20) - (int)(high_bits(x) >> 20) <= (piece == 1 ? 16 : 49))
            break;
        head = before - more;
        error = quarters * pieces[piece][1] - ((before - head) - more);
        x = head - error;
    }
    quadrant = (uint32_t)((int32_t)quarters + is_cosine);
    error = (head - x) - error;
    result = quadrant & 1 ? small_cosine(x, error) : small_sine(x, error, 1);
    return quadrant & 2 ? -result : result;
}
