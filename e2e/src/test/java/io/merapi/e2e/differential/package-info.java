/** Compares Merapi with the real kube-scheduler on random pods and clusters. */
package io.merapi.e2e.differential;
