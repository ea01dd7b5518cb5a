#include "metal/driver.h"

namespace heddle {

Discovery discover_metal() {
  Discovery found;
  if (shader::Driver* driver = metal::find_driver(found.why_none))
    found.devices = {shader::make_device(*driver)};
  return found;
}

}  // namespace heddle
