// The processor that auger runs on.
#pragma once

// Its widest vectors.
unsigned processor_vector_bits(void);
