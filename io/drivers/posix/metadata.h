/* Names, attributes and sizes of files. Every attempt here may block its thread. */
#pragma once

#include "io/drivers/posix/state.h"

ssize_t weft__attempt_metadata(struct weft__operation *operation);
ssize_t weft__attempt_path_text(struct weft__operation *operation);
ssize_t weft__attempt_file_system(struct weft__operation *operation);
ssize_t weft__attempt_alignment(struct weft__operation *operation);
