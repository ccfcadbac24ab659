/* NAME_STEP.png: a plane of values as a map with a colour bar, or a row as a line plot. */
#ifndef HS_IO_IMAGE_H
#define HS_IO_IMAGE_H

#include "io/folder.h"
#include "model/model.h"

/* Of the model's image of that number. The values are in the order of its view's points. */
hs_status hs_image_write(const hs_folder *folder, const hs_model *model, int number, int64_t step,
                         double time, const double *values, hs_error *error);

#endif
