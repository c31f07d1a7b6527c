/* The events that an injected fault owes to a reactor. */
#pragma once

/* Pretending that a descriptor is not ready obliges us to the edge that readiness would bring.
 * Any thread. */
void raise_edge(int descriptor);
