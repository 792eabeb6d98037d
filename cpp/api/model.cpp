// Errors, plugins and models of the C API.
#include <cmath>
#include <cstdio>

#include "boundary.hpp"
#include "model/native_plugins.hpp"
#include "rows/text.hpp"
#include "rows/timestamps.hpp"

using namespace offpath;
using namespace offpath::api;

struct offpath_plugins {
  NativePlugins native;
};

namespace {

thread_local char last_error[1024];  // fixed, so that running out of memory can be reported

offpath_status keep(offpath_status status, const char* message) {
  std::snprintf(last_error, sizeof last_error, "%s", message);
  return status;
}

const Plugins& among(const offpath_plugins* plugins) {
  static const Plugins kNone;
  return plugins ? plugins->native : kNone;
}

}  // namespace

offpath_status offpath::api::failure() noexcept {
  try {
    throw;
  } catch (const FileError& error) {
    return keep(OFFPATH_ERROR_FILE, error.what());
  } catch (const ModelError& error) {
    return keep(OFFPATH_ERROR_MODEL, error.what());
  } catch (const PluginError& error) {
    return keep(OFFPATH_ERROR_PLUGIN, error.what());
  } catch (const InputError& error) {
    return keep(OFFPATH_ERROR_INPUT, error.what());
  } catch (const std::bad_alloc&) {
    return keep(OFFPATH_ERROR_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return keep(OFFPATH_ERROR_INTERNAL, error.what());
  } catch (...) {
    return keep(OFFPATH_ERROR_PLUGIN, "a plugin threw an exception");
  }
}

const char* offpath_last_error() { return last_error; }
const char* offpath_version() { return OFFPATH_VERSION; }

offpath_status offpath_plugins_create(offpath_plugins** plugins) {
  return guarded([&] {
    offpath_plugins*& made = emptied(plugins, "plugins");
    made = new offpath_plugins;
  });
}

offpath_status offpath_plugins_load(offpath_plugins* plugins, const char* path) {
  return guarded([&] { given(plugins, "plugins")->native.load(given(path, "path")); });
}

offpath_status offpath_plugins_add(offpath_plugins* plugins, const offpath_plugin* plugin) {
  return guarded(
      [&] { given(plugins, "plugins")->native.add(given(plugin, "plugin"), "the program"); });
}

void offpath_plugins_free(offpath_plugins* plugins) { delete plugins; }

offpath_status offpath_model_load(const char* path, const offpath_plugins* plugins,
                                  offpath_model** model) {
  return guarded([&] {
    offpath_model*& made = emptied(model, "model");
    made = new offpath_model{load_model(given(path, "path"), among(plugins))};
  });
}

offpath_status offpath_model_load_buffer(const void* bytes, size_t size,
                                         const offpath_plugins* plugins, offpath_model** model) {
  return guarded([&] {
    offpath_model*& made = emptied(model, "model");
    const std::string_view contents(static_cast<const char*>(given(bytes, "bytes")), size);
    made = new offpath_model{
        std::make_shared<Model>(std::make_shared<ModelFile>(contents), among(plugins))};
  });
}

void offpath_model_free(offpath_model* model) { delete model; }

size_t offpath_model_class_count(const offpath_model* model) {
  return model ? model->model->classes.size() : 0;
}

const char* offpath_model_class_name(const offpath_model* model, size_t index) {
  return index < offpath_model_class_count(model) ? model->model->classes[index].c_str() : nullptr;
}

double offpath_model_time_of_frame(const offpath_model* model, double number) {
  return model ? model->model->frame.time_of_frame(number) : NAN;
}

offpath_status offpath_read_date(const char* text, const char* order, double* t) {
  return guarded([&] {
    InputSettings settings;
    settings.date_order = order ? order : "";
    if (order && settings.date_order != "dmy" && settings.date_order != "mdy")
      throw InputError("the order of a date is \"dmy\", \"mdy\" or NULL, not " + in_quotes(order));
    Calendar calendar(settings);
    const auto seconds = calendar.read(given(text, "text"));
    if (!seconds) throw InputError("the time is " + in_quotes(text) + calendar.problem + ".");
    *given(t, "t") = *seconds;
  });
}
