#include "elements.h"

#include "../arithmetic/scalar.h"
#include "../curve/point.h"

int em4_element_status(uint32_t is_good) {
    return EM4_PUBLIC(point_is_refused, is_good ^ 1) ? ED25519M4_ERROR_POINT : 0;
}

int em4_equality_status(uint32_t are_equal) {
    return EM4_PUBLIC(points_differ, are_equal ^ 1) ? ED25519M4_ERROR_DIFFERENT : 0;
}

/* Clears bit 255, without which the kernels take any words, and returns it. */
static uint32_t take_top_bit(em4_fe *a) {
    const uint32_t bit = em4_bit_of(a->w[7], 31);
    a->w[7] &= 0x7fffffff;
    return bit;
}

int em4_element_open(em4_point *point, const void *element) {
    em4_bytes_copy((uint8_t *)point, element, sizeof *point);
    const uint32_t is_too_large = take_top_bit(&point->e) | take_top_bit(&point->f) |
                                  take_top_bit(&point->g) | take_top_bit(&point->h);
    return em4_element_status(em4_point_is_sound(point) & (is_too_large ^ 1));
}

int em4_element_close(void *element, em4_point *point, int status) {
    if (status) {
        em4_bytes_clear(element, sizeof *point);
        return status;
    }
    em4_fe_freeze(&point->e, &point->e);
    em4_fe_freeze(&point->f, &point->f);
    em4_fe_freeze(&point->g, &point->g);
    em4_fe_freeze(&point->h, &point->h);
    em4_bytes_copy(element, (const uint8_t *)point, sizeof *point);
    return 0;
}

EM4_OWN_FRAME void em4_scalar_load(uint32_t out[8], const uint8_t bytes[32]) {
    uint32_t wide[16];
    em4_words_load(wide, bytes, 8);
    em4_bytes_clear(wide + 8, 32);
    em4_scalar_reduce(out, wide);
}

EM4_END_OF_SOURCE
