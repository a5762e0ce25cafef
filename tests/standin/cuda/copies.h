/* The links between a GPU and the host or its peers. */
#pragma once

#include "cuda/context.h"

/* The file through which GPUs share a link, or -1. */
int link_open(const struct gpu *gpu);
/* A context uses its link while it has streams, and not while it is kept empty. */
void link_set_in_use(cuda_context context, bool is_in_use);

/* Whether the sender's writes to that context's memory vanish. `owner` is NULL for the host. */
bool link_drops(cuda_context sender, cuda_context owner);
