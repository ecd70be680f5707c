/** What describes one sandbox: its components, folder, ports, keys and settings. */
@NullMarked
package io.merapi.sandbox.config;

import org.jspecify.annotations.NullMarked;
