package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/plugin"
)

const redisTime = 30 * time.Second

func newCache() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cache",
		Short: "Show or clear the caches",
		Long: `Show or clear the render cache, the downloads and Redis. For a sidecar, run these
in its container, with kubectl exec.`,
		Example: "  slipway cache status\n  slipway cache clear --name shop",
		Args:    cobra.NoArgs,
		// Only a command that can run has its arguments checked.
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	status := &cobra.Command{
		Use: "status", Short: "Show what the caches hold", Example: "  slipway cache status", Args: cobra.NoArgs,
		RunE: onCaches(showDisk, showRedis),
	}
	var app string
	clearing := &cobra.Command{
		Use:   "clear",
		Short: "Empty the caches",
		Long: `Empty the render cache, the downloads and Redis. Every running replica that
shares the Redis then clears its own disk too.

With --name, remove only that app's renders. Downloads stay, and each version and
tag is checked before its next use.`,
		Example: "  slipway cache clear --name shop",
		Args:    cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("name") && app == "" {
				return errors.New("--name is empty; leave it out to clear everything")
			}
			return nil
		},
		RunE: onCaches(
			func(w io.Writer, p plugin.Policy) error { return clearDisk(w, p, app) },
			func(ctx context.Context, w io.Writer, redis *cache.Redis) error {
				return clearRedis(ctx, w, redis, app)
			},
		),
	}
	clearing.Flags().StringVar(&app, "name", "", "the `APP`, as the sidecar's log names it")
	cmd.AddCommand(status, clearing)
	return cmd
}

// onCaches has a command work on each cache directory and on Redis, and print a table.
func onCaches(onDisk func(io.Writer, plugin.Policy) error, onRedis func(context.Context, io.Writer, *cache.Redis) error) func(*cobra.Command, []string) error {
	return action(func(cmd *cobra.Command, _ []string) error {
		p, policyErr := plugin.PolicyFromEnv()
		redis, redisErr := cache.RedisFromEnv()
		if err := errors.Join(policyErr, redisErr); err != nil {
			return err
		}
		w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		var errs []error
		for _, p.CacheDir = range cacheDirs(p.CacheDir) {
			errs = append(errs, onDisk(w, p))
		}
		if redis != nil {
			defer redis.Close()
			ctx, cancel := context.WithTimeout(cmd.Context(), redisTime)
			defer cancel()
			errs = append(errs, onRedis(ctx, w, redis))
		}
		return errors.Join(append(errs, w.Flush())...)
	})
}

// cacheDirs adds a sidecar's default to the user's, as a shell in the sidecar looks like a laptop.
func cacheDirs(own string) []string {
	if os.Getenv("SLIPWAY_CACHE_DIR") != "" {
		return []string{own}
	}
	dirs := slices.DeleteFunc([]string{own, os.TempDir()}, func(dir string) bool {
		_, err := os.Stat(cache.OwnDir(dir))
		return err != nil
	})
	if len(dirs) == 0 {
		return []string{os.TempDir()}
	}
	return slices.CompactFunc(dirs, func(a, b string) bool { return cache.OwnDir(a) == cache.OwnDir(b) })
}

func showDisk(w io.Writer, p plugin.Policy) error {
	renders, rendersErr := render.Renders(p)
	downloads, downloadsErr := render.Downloads(p)
	if err := errors.Join(rendersErr, downloadsErr); err != nil {
		return err
	}
	fmt.Fprintf(w, "renders\t%s\t%s\n", usage(renders.Usage("")), renders.Dir)
	fmt.Fprintf(w, "downloads\t%s\t%s\n", usage(downloads.Usage("")), downloads.Dir)
	return nil
}

func showRedis(ctx context.Context, w io.Writer, redis *cache.Redis) error {
	held, err := redis.Usage(ctx)
	if err == nil {
		fmt.Fprintf(w, "redis\t%s\t%s\n", usage(held), redis.Address)
	}
	return err
}

func clearDisk(w io.Writer, p plugin.Policy, app string) error {
	renders, downloads, err := render.Clear(p, app)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "renders\tremoved %s\n", usage(renders))
	if app == "" {
		fmt.Fprintf(w, "downloads\tremoved %s\n", usage(downloads))
	} else {
		fmt.Fprintln(w, "downloads\twill be checked again")
	}
	return nil
}

func clearRedis(ctx context.Context, w io.Writer, redis *cache.Redis, app string) error {
	removed, replicas, err := redis.Clear(ctx, app)
	if err == nil {
		fmt.Fprintf(w, "redis\tremoved %s\treplicas told: %d\n", usage(removed), replicas)
	}
	return err
}

func usage(u cache.Usage) string {
	noun := "entries"
	if u.Entries == 1 {
		noun = "entry"
	}
	return fmt.Sprintf("%d %s, %.1f MB", u.Entries, noun, float64(u.Bytes)/1e6)
}
