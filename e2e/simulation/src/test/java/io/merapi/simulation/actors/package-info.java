/**
 * Everyone but the services who acts on the cluster: tenants and their operators, the administrator, nodes and
 * kubelets.
 */
package io.merapi.simulation.actors;
