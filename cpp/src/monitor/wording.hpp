#pragma once

#include "offpath/plugin.h"
#include "scene/frame.hpp"

namespace offpath {

struct Finding {
  std::string kind, reason;
};

// Appends a finding's reason, with each {0} or {0:unit} replaced by that figure in the user's
// units.
void word_reason(const Finding& finding, const offpath_evidence& evidence,
                 const CoordinateFrame& frame, std::string& out);

}  // namespace offpath
