/** The {@code network-topology-aware} plugin: keeps a gang's pods close together in the network. */
@NullMarked
package io.merapi.scheduler.plugins.networktopology;

import org.jspecify.annotations.NullMarked;
