// Files of viewer/, as strings. cmake/viewer.cmake puts them in the binary.
#pragma once

extern const char embedded_flame_script[];
