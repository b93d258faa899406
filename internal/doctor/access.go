package doctor

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cks-autoscaler/cks-autoscaler/internal/config"
	"github.com/cks-autoscaler/cks-autoscaler/provider/cloudstack"
)

// access is how to call CloudStack.
type access struct {
	settings cloudstack.Settings
	// secret holds the cloud-config, unless the user named a file.
	secret stored
	// inherited says that the URL is the one the pods use, not the user's choice.
	inherited bool
}

// stored is one key of a Secret or a ConfigMap.
type stored struct{ namespace, name, key string }

func (s stored) String() string { return s.namespace + "/" + s.name }

// edit says how to change the cloud-config.
func (a access) edit(change string) string {
	if a.secret.name == "" {
		return change + " in the cloud-config."
	}
	return fmt.Sprintf("%s in Secret %s; CKS never rewrites it.", change, a.secret)
}

// findAccess calls CloudStack as the provider does, if one is installed. A file
// that the user names is taken as it is: nothing in the cluster may redirect it.
func findAccess(f *facts) (access, error) {
	source := config.Source{Path: f.opts.CloudConfig, APIURL: f.opts.APIURL, CAFile: f.opts.CAFile}
	if source.Path != "" {
		return access{}.with(source.Load())
	}
	k, err := f.kube()
	if err != nil {
		return access{}, skipError("Needs kubernetes-api, or --cloud-config.")
	}
	a := access{secret: stored{f.opts.Namespace, "cloudstack-secret", "cloud-config"}, inherited: source.APIURL == ""}
	var trusted stored
	if p, installed := f.providerProgram(); installed {
		source.APIURL = cmp.Or(source.APIURL, p.flag("api-url"))
		// Without the pod, CKS's own Secret is the best guess.
		if whole, err := k.Pods(p.pod.namespace).Get(f.ctx, p.pod.name, metav1.GetOptions{}); err == nil {
			secret, _ := mounted(whole, p.name, p.flag("cloud-config"))
			a.secret = cmp.Or(secret, a.secret)
			_, trusted = mounted(whole, p.name, p.flag("cloudstack-ca-file"))
		}
		// The provider's ServiceAccount reads no Secret, but its files are at hand.
		if p.pod.name == f.opts.Pod {
			source.Path, source.CAFile = p.flag("cloud-config"), cmp.Or(source.CAFile, p.flag("cloudstack-ca-file"))
			return a.with(source.Load())
		}
	}

	secret, err := k.Secrets(a.secret.namespace).Get(f.ctx, a.secret.name, metav1.GetOptions{})
	switch {
	case apierrors.IsForbidden(err):
		return a, skipError(fmt.Sprintf("This account may not read Secret %s; pass --cloud-config.", a.secret))
	case apierrors.IsNotFound(err):
		return a, failf("Secret %s does not exist. CKS makes none on shared and routed networks.", a.secret).
			fix("Write a cloud-config as docs/install.md#create-the-secret shows, and store it:",
				kubectl(a.secret.namespace, "create", "secret", "generic", a.secret.name, "--from-file="+a.secret.key)).asError()
	case err != nil:
		return a, reading("get Secret "+a.secret.String(), err)
	case secret.Data[a.secret.key] == nil:
		return a, failf("Secret %s has no key %s.", a.secret, a.secret.key).fix(a.edit("Put the cloud-config under that key")).asError()
	}
	if a, err = a.with(source.Parse(secret.Data[a.secret.key])); err != nil || source.CAFile != "" || trusted.name == "" {
		return a, err
	}
	bundle, err := k.ConfigMaps(trusted.namespace).Get(f.ctx, trusted.name, metav1.GetOptions{})
	if err != nil {
		return a, reading("get ConfigMap "+trusted.String(), err)
	}
	a.settings.CABundle, a.settings.SkipVerify = []byte(bundle.Data[trusted.key]), false
	return a, nil
}

func (a access) with(settings cloudstack.Settings, err error) (access, error) {
	if err != nil {
		return a, failf("%s", sentence(err.Error())).fix(a.edit("Correct that")).asError()
	}
	a.settings = settings
	return a, nil
}

// mounted traces a container's file to the Secret or the ConfigMap behind it.
func mounted(p *corev1.Pod, containerName, file string) (secret, configMap stored) {
	dir, base := path.Dir(file), path.Base(file)
	key := func(items []corev1.KeyToPath) string {
		if i := slices.IndexFunc(items, func(item corev1.KeyToPath) bool { return item.Path == base }); i >= 0 {
			return items[i].Key
		}
		return base
	}
	var volume string
	for _, c := range p.Spec.Containers {
		for _, mount := range c.VolumeMounts {
			if c.Name == containerName && path.Clean(mount.MountPath) == dir {
				volume = mount.Name
			}
		}
	}
	for _, v := range p.Spec.Volumes {
		switch {
		case v.Name != volume:
		case v.Secret != nil:
			secret = stored{p.Namespace, v.Secret.SecretName, key(v.Secret.Items)}
		case v.ConfigMap != nil:
			configMap = stored{p.Namespace, v.ConfigMap.Name, key(v.ConfigMap.Items)}
		}
	}
	return secret, configMap
}
