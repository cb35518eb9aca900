#include "arch/frame_shape.h"

// A rule names fp only where the frame's size varies.
struct frame_shape frame_shape_of(UNUSED struct memory *memory,
                                  UNUSED struct address_range function) {
    return (struct frame_shape){.is_variable = true};
}
