/**
 * The controller as a Quarkus application. It runs the wiring with real threads and connections, and one Operator SDK
 * reconciler for each kind.
 */
@NullMarked
package io.merapi.controller.service;

import org.jspecify.annotations.NullMarked;
