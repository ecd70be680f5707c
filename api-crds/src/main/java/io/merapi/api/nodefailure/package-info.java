/** The rules for pods that a kubelet rejects or that are lost with their node, shared by all services. */
@NullMarked
package io.merapi.api.nodefailure;

import org.jspecify.annotations.NullMarked;
