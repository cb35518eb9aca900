// Files of viewer/, as strings. cmake/viewer.cmake puts them in the binary.
#pragma once

extern const char embedded_flame_script[];
// Both are empty if the viewer could not be bundled.
extern const char embedded_viewer_script[], embedded_viewer_style[];
