/** The shell around the planners: watches, reconcilers, writes, health and metrics. */
@NullMarked
package io.merapi.controller.service;

import org.jspecify.annotations.NullMarked;
