/** The cluster's objects as raw JSON, and their history. The checkers read these, and none of the services' types. */
package io.merapi.simulation.objects;
