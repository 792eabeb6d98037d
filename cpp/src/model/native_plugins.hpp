// Detectors from shared libraries, through offpath/plugin.h.
//
// Only the program names a library. A model names detectors, and finds among what was loaded.
#pragma once

#include <map>

#include "model/model.hpp"

namespace offpath {

class NativePlugins final : public Plugins {
 public:
  // Both throw PluginError, having added nothing. A library stays loaded while a model uses it.
  void load(const std::string& path);
  void add(const offpath_plugin* plugin, const std::string& origin,
           std::shared_ptr<void> library = nullptr);

  std::unique_ptr<Detector> detector(const Part& entry) const override;

 private:
  struct Offered {
    const offpath_detector* table;
    std::string origin;
    std::shared_ptr<void> library;
  };

  std::map<std::string, Offered> detectors_;
};

}  // namespace offpath
