// Bringing the document of an older model up to the present format.
#pragma once

#include "model/contents.hpp"

namespace offpath {

// Afterwards nothing else needs to know which format the file had. The document is not checked
// yet, so whatever is malformed is left as it is, for the loader to refuse.
void upgrade(Json& document, int version);

}  // namespace offpath
